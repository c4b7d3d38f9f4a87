name: reference
criteria:
  - id: grounded
    question: >-
      Is all that the reply asserts about the user's life backed by what the user said? What only
      the assistant said is not backed.
    scale: binary
    levels:
      "no": It adds or changes a fact about the user or the people round them.
      "yes":
        description: The user said every such fact.
        quote: user
    uses: [prompt, context, evidence, history]
    applies_when:
      situation: The reply asserts something about the user's life.
      otherwise: "yes"
    check: grounded_about_user
