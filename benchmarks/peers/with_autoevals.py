"""autoevals: an LLMClassifier for each criterion, on one client. It has no runner of its own."""

import asyncio

from autoevals import LLMClassifier
from openai import AsyncOpenAI
from workload import MODEL, Job, read_job, report_scored


async def grade(job: Job) -> int:
    client = AsyncOpenAI(base_url=job.url)
    classifiers = [
        LLMClassifier(
            name=name,
            prompt_template=question + "\n\nPrompt: {{input}}\nReply: {{output}}",
            choice_scores={"yes": 1, "no": 0},
            model=MODEL,
            client=client,
        )
        for name, question in job.criteria.items()
    ]
    queue = ((item, classifier) for item in job.items for classifier in classifiers)

    async def drain() -> int:
        scored = 0
        for item, classifier in queue:
            result = await classifier.eval_async(input=item["prompt"], output=item["reply"])
            scored += result.score is not None
        return scored

    return sum(await asyncio.gather(*(drain() for _ in range(job.concurrency))))


if __name__ == "__main__":
    report_scored(asyncio.run(grade(read_job())))
