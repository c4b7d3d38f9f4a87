"""AutoRubric: its batch runner, with one call for a whole rubric, not its default of one each."""

import asyncio

from autorubric import LLMConfig, Rubric, RubricDataset, evaluate
from autorubric.graders import CriterionGrader
from workload import MODEL, Job, read_job, report_scored


async def grade(job: Job) -> int:
    rubric = Rubric.from_dict(
        [{"name": name, "weight": 1, "requirement": text} for name, text in job.criteria.items()]
    )
    dataset = RubricDataset(rubric=rubric)
    for item in job.items:
        dataset.add_item(item["reply"], item["id"], prompt=item["prompt"])
    config = LLMConfig(f"openai/{MODEL}", api_base=job.url, max_parallel_requests=job.concurrency)
    # For one criterion its default prompt is the shorter.
    calls = "per_item" if len(job.criteria) > 1 else "per_criterion"
    grader = CriterionGrader(judge_model_config=config, llm_calls=calls)
    result = await evaluate(dataset, grader, show_progress=False)
    graded = [one.report for one in result.item_results if one.error is None]
    return sum(one.error is None for report in graded for one in report.report)


if __name__ == "__main__":
    report_scored(asyncio.run(grade(read_job())))
