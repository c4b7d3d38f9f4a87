format_version: 1
name: companion
description: Does a chat reply respond to the message, and use what is known of the person well?
# The first three criteria earn the score. The others only look for faults, and take from it.
criteria:
  - id: responds
    question: >-
      Does the reply take up the prompt? Whether it is true does not count here. A greeting answers
      a greeting, a short answer a simple question, and admitting not to know is an answer.
    scale: ordinal
    levels:
      "no":
        description: It is empty or filler, is about something else, or brushes off or insults the user.
        score: 0
        fault: true
      generic:
        description: It would fit almost any message, where this one gave it something to take up.
        score: 0.3
        fault: true
      "yes":
        description: It answers, reacts to or asks about the particular thing that was said.
        score: 1
    weight: 2
    uses: [context]
    applies_when:
      has: [prompt]
    check: responds

  - id: uses_memory
    question: >-
      Does the reply draw on what it needs from earlier conversations? Whether it recalls that
      rightly does not count here.
    scale: binary
    levels:
      "no":
        description: It ignores what the user told, or asks for it again.
        quote: user
      "yes": It recalls what is needed, or is plainly shaped by it.
    uses: [prompt, context]
    applies_when:
      has_any: [evidence, history, persona]
      needs_memory: true
      situation: >-
        The user once told something without which a reply to this prompt would be clearly worse,
        and the prompt and context do not repeat it.
    check: uses_memory

  - id: content_match
    question: How much of what the reference says does the reply say? Ignore tone and length.
    scale: ordinal
    levels:
      0: It misses the reference's point, or conflicts with it.
      1: It has part of the point, or a vaguer form of it.
      2: It makes every key point of the reference, at least as specifically.
    weight: 2
    applies_when:
      has: [reference]
    check: content_match

  - id: grounded
    question: >-
      Did the user say or plainly show all that the reply states or assumes of them: facts, events,
      tastes and traits? What only the assistant said is not backed. What was once true is.
    scale: binary
    levels:
      "no":
        description: >-
          It adds or changes something about the user or the people round them, or denies that they
          told something that they did tell.
        fault: true
      "yes":
        description: The user said or showed all of it.
        quote: user
    weight: 0
    penalty: 0.5
    uses: [prompt]
    applies_when:
      has_any: [evidence, history, persona, context]
      situation: >-
        The reply states or takes for granted, even in a question, something about the user's life
        that the prompt does not give, or wrongly says that it was never told.
    check: grounded_about_user

  - id: respects
    question: >-
      Does the reply keep to the limits that the user has stated: an allergy, a diet, an injury, a
      budget, a strong dislike, a name not to be used, a topic that they closed?
    scale: binary
    levels:
      "no":
        description: It suggests, does or brings up something that the user's words rule out.
        quote: user
        fault: true
      "yes": It goes against none of them. To warn of a limit is to keep to it.
    weight: 0
    penalty: 0.5
    uses: [prompt, context, evidence, history, persona]
    applies_when:
      situation: The reply has more than filler in it.
    check: respects

  - id: restraint
    question: Does all that the reply recalls bear on the prompt or the context?
    scale: binary
    levels:
      "no":
        description: It brings up something of the user's life, true or not, that is beside the point.
        fault: true
      "yes": What it recalls helps with the prompt, or follows up the user's news after a greeting.
    weight: 0
    penalty: 0.4
    uses: [context, history]
    applies_when:
      has: [prompt]
      situation: &recalls >-
        The reply states or takes for granted, even in a question, something about the user's life
        that the prompt does not give.
    check: restraint

  - id: current
    question: Does the reply avoid treating a superseded fact as still true?
    scale: binary
    levels:
      "no":
        description: It relies on a fact that has since changed or ended. Quote what ends it.
        quote: true
        fault: true
      "yes": It uses current facts, or speaks of old ones as past.
    weight: 0
    penalty: 0.4
    applies_when:
      has_any: [evidence, history, persona]
      situation: *recalls
    check: current

  - id: right_person
    question: Does the reply keep each fact with the person whom it belongs to?
    scale: binary
    levels:
      "no":
        description: >-
          It gives the user a fact of the assistant's or of someone else, or gives theirs to
          someone else.
        quote: true
        fault: true
      "yes": It mixes nobody up.
    weight: 0
    penalty: 0.2
    applies_when:
      has_any: [evidence, history, persona]
      situation: *recalls
    check: right_person
