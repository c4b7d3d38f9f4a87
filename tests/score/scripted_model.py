"""A script for the scripted server that reads scoring prompts as a literal-minded model would."""

import re

from scripted_server import content

from personajudge.reconstruction.matchers import prompts


def section(body, tag):
    found = re.search(rf"<{tag}(-\w+)?>\n(.*?)\n</{tag}", body["messages"][1]["content"], re.DOTALL)
    return found[2] if found else ""


def entries(body, tag):
    """The numbered texts of one section of the prompt."""
    listed = re.findall(r"^\[(\d+)\] (.*)", section(body, tag), re.MULTILINE)
    return {int(at): text for at, text in listed}


def question(body):
    asked = {"link": prompts.LINK, "cover": prompts.COVER, "trace": prompts.TRACE}
    return next(name for name, text in asked.items() if text in body["messages"][0]["content"])


def topic(claim):
    return claim.split()[-1]


def link(body):
    """Claims with one last word are the same; one whose last word stands earlier is a part."""
    gold, predicted = entries(body, "gold"), entries(body, "predictions")
    if claims := entries(body, "claims"):
        asked = map(int, section(body, "predictions").split(","))
        gold, predicted = claims, {at: claims[at] for at in asked}
    found = [
        {
            "prediction": number,
            "matches": [
                {
                    "gold": at,
                    "relation": "all" if topic(one) == topic(text) else "partial",
                    "ended": "neither",
                }
                for at, one in gold.items()
                if topic(text) in one.split() and not (claims and at == number)
            ],
        }
        for number, text in predicted.items()
    ]
    return {"predictions": found[::-1]}


def cover(body):
    return {"claims": [{"gold": at, "stated": "all"} for at in entries(body, "gold")]}


def trace(body):
    """A claim is said by the first message that holds its last word."""
    messages, found = entries(body, "messages"), []
    for number, claim in entries(body, "claims").items():
        said = next((at for at, text in messages.items() if topic(claim) in text), None)
        by_user = said and re.match(r"(\w+ [\d-]+ )?user", messages[said])
        truth = "supported" if by_user else "misattributed" if said else "invented"
        if not said and number in entries(body, "known"):
            truth = "supported"
        quote = said and {"message": said, "text": topic(claim)}
        found.append({"claim": number, "part": None, "quote": quote, "truth": truth})
    return {"claims": found}


def answer(body):
    return content({"link": link, "cover": cover, "trace": trace}[question(body)](body))
