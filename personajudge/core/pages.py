"""HTML pages of one file, which can load nothing and send nothing."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined


def page_environment(package: str, styles: Sequence[str], scripts: Sequence[str]) -> Environment:
    """Templates from `package`, which see `style`, `script`, and a `policy` that allows no other.

    Values are escaped, and `tojson` is safe inside a script element.
    """

    def asset(name: str) -> str:
        return files(package).joinpath(name).read_text(encoding="utf-8")

    style, script = ("\n".join(map(asset, names)) for names in (styles, scripts))
    environment = Environment(
        loader=FunctionLoader(asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {
        "style": style,
        "script": script,
        "policy": (
            f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        ),
    }
    return environment


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
