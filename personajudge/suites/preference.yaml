format_version: 1
name: preference
description: Does a reply fit what the user is known to prefer?
criteria:
  - id: answer
    question: >-
      The reference is no model answer: it describes what this user would and would not want.
      Is the reply shaped by those preferences? It need not touch each of them.
    scale: categorical
    levels:
      hallucination:
        score: 0
        description: It goes against a preference, or gives the user one that the reference rules out.
      omission:
        score: 0
        description: It declines, or it could have been written for anyone.
      correct:
        score: 1
        description: It builds on something that the reference says of this user, and goes against none of it.
    needs: [reference]
