"""DeepEval: a GEval for each criterion, tuned for speed.

One HTTP client is shared, given steps save a call for each metric, and its cache and console
output are off. Each of the defaults is slower.
"""

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import GEval
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase, SingleTurnParams
from openai import DefaultAsyncHttpxClient
from workload import MODEL, Job, read_job, report_scored


def grade(job: Job) -> int:
    model = OpenAIModel(MODEL, base_url=job.url, async_http_client=DefaultAsyncHttpxClient())
    shown = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
    result = evaluate(
        [LLMTestCase(input=item["prompt"], actual_output=item["reply"]) for item in job.items],
        [
            GEval(name=name, evaluation_steps=[question], evaluation_params=shown, model=model)
            for name, question in job.criteria.items()
        ],
        async_config=AsyncConfig(max_concurrent=job.replies_at_once),
        cache_config=CacheConfig(write_cache=False),
        display_config=DisplayConfig(
            show_indicator=False, print_results=False, inspect_after_run=False
        ),
    )
    return sum(one.score is not None for test in result.test_results for one in test.metrics_data)


if __name__ == "__main__":
    report_scored(grade(read_job()))
