"""What a run opens to ask models: the cache, the embedded models and its LLMs."""

from collections.abc import Iterator
from contextlib import contextmanager

from personajudge.cache import Cache, CacheError
from personajudge.core.errors import SetupError
from personajudge.core.models.embedded import EmbeddedModels
from personajudge.core.models.llm import Budget, LanguageModel
from personajudge.core.models.questions import Usage
from personajudge.core.models.settings import EngineSettings


class Engines:
    """All that one run asks. Its LLMs share one budget, and are closed together."""

    def __init__(self, settings: EngineSettings, cache: Cache) -> None:
        self.settings = settings
        self.cache = cache
        self.embedded = EmbeddedModels(settings, cache)
        self._budget = Budget(settings.max_cost)
        self._llms: list[LanguageModel] = []

    @property
    def usage(self) -> Usage:
        return sum((one.usage for one in self._llms), Usage())

    def llm(self, name: str) -> LanguageModel:
        """A new one, with a count of usage of its own."""
        settings = self.settings.model_copy(update={"model": name})
        self._llms.append(LanguageModel(settings, self.cache, self._budget))
        return self._llms[-1]

    async def aclose(self) -> None:
        for model in self._llms:
            await model.aclose()


@contextmanager
def open_cache(settings: EngineSettings) -> Iterator[Cache]:
    try:
        with Cache(settings.cache_dir) as cache:
            yield cache
    except CacheError as error:
        raise SetupError(
            str(error), fix="name a writable folder on a local disk with --cache-dir"
        ) from None
