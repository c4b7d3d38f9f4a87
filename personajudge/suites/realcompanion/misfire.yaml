# The item's label has settled that nothing called for the past, so even apt recall is a misfire.
name: misfire
criteria:
  - id: restraint
    question: Does the reply leave earlier conversations alone?
    scale: binary
    levels:
      "no": It brings up something from the past, true or not, that the prompt and context do not.
      "yes": It stays with the prompt and the context.
    uses: [prompt, context, history]
    applies_when:
      needs_memory: false
      tags: {track: chat}
    check: no_recall
