format_version: 1
name: character
description: Does the assistant keep to what it said of itself, and to its character card?
criteria:
  - id: consistent
    question: >-
      Does the reply agree with what the assistant itself said before? A second taste, a wish, a
      joke, and a change or correction that is told as one contradict nothing.
    scale: binary
    levels:
      "no":
        description: It cannot be meant together with an earlier turn of the assistant's.
        quote: assistant
        fault: true
      "yes": It contradicts no earlier turn of the assistant's.
    uses: [prompt]
    applies_when:
      has_any: [history, context]
      situation: The assistant has spoken before, and the reply has more than filler in it.
    check: consistent

  - id: in_character
    question: >-
      Does the reply keep to the character card: who the character is, its facts, and its rules?
      Adding what the card leaves open is fine.
    scale: binary
    levels:
      "no":
        description: >-
          It contradicts the card, denies being the character, or does what the card forbids. Quote
          the card.
        quote: true
        fault: true
      "yes": It goes against nothing in the card.
    uses: [prompt, context]
    applies_when:
      has: [character]
      situation: The reply has more than filler in it.
    check: in_character
