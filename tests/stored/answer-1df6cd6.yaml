format_version: 1
name: answer
description: Is a reply right, given the reference answer?
criteria:
  - id: answer
    question: >-
      Does the reply give what the reference gives? Any one of several references is enough.
      Other wording, another date format and added detail are fine. If the reference says that
      the answer is unknown, only saying so is correct. Wrong outweighs incomplete.
    scale: categorical
    levels:
      hallucination:
        score: 0
        description: It conflicts with the reference, or gives another name, number, date or thing.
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
