"""pydantic-evals: a Dataset with an LLMJudge for each criterion, on one model object."""

from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import LLMJudge
from workload import MODEL, Job, read_job, report_scored


def grade(job: Job) -> int:
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=job.url))
    judges = [
        LLMJudge(
            rubric=question,
            model=model,
            include_input=True,
            assertion={"evaluation_name": name, "include_reason": True},
        )
        for name, question in job.criteria.items()
    ]
    replies = {item["prompt"]: item["reply"] for item in job.items}

    async def reply_to(prompt: str) -> str:
        return replies[prompt]

    cases = [Case(name=item["id"], inputs=item["prompt"]) for item in job.items]
    dataset = Dataset(name="advice", cases=cases, evaluators=judges)
    report = dataset.evaluate_sync(reply_to, max_concurrency=job.replies_at_once, progress=False)
    return sum(len(case.assertions) for case in report.cases)


if __name__ == "__main__":
    report_scored(grade(read_job()))
