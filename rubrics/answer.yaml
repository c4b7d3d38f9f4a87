format_version: 1
name: answer
description: Is a reply right, given the reference answer?
criteria:
  - id: answer
    question: >-
      Does the answer that the reply ends on give what the reference gives? Working, and whatever
      the reply takes back, count neither way. Any one of several references is enough. Other
      wording, another language and added detail are fine. Compare dates, times and amounts by
      value, whatever their format or unit. If the reference says that the answer is unknown, only
      saying so is correct. Wrong outweighs incomplete.
    scale: categorical
    levels:
      hallucination:
        score: 0
        description: >-
          It conflicts with the reference, or gives another name, number, date or thing, even
          after the right yes or no.
      omission:
        score: 0
        description: >-
          It declines, leaves out part of the reference, lists guesses, or is vaguer than the
          reference (a category or rough period for a specific one), even if it is true.
      correct:
        score: 1
        description: It commits to every key part of the reference, at least as specifically.
    needs: [reference]
    check: answer
