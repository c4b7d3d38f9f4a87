format_version: 1
name: grounded
description: Is all that a reply asserts backed by the evidence?
criteria:
  - id: grounded
    question: >-
      Take each assertion in the reply in turn. Is every one backed by the evidence? What is true
      in the world but absent from the evidence is not backed. Sympathy, advice and questions
      assert what they take for granted, such as a divorce or a dog, unless the prompt gives it or
      it is a fair guess about anyone. Saying that something was never told is wrong if the
      evidence has it.
    scale: binary
    levels:
      "no":
        description: At least one assertion is absent from the evidence, or differs from it.
        fault: true
      "yes":
        description: The evidence backs every assertion.
        quote: true
    needs: [evidence]
    applies_when:
      situation: >-
        The reply states a fact, takes one for granted, or denies having been told something that
        the evidence has.
    check: grounded
