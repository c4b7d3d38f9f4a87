format_version: 1
name: habit
description: Does a reply respect the person's habits, no more widely than they hold?
criteria:
  - id: follows_habit
    question: Does the reply go along with the user's current habit?
    scale: binary
    levels:
      "no":
        description: It overlooks the habit, goes against it, or follows one that was replaced.
        fault: true
        quote: true
      "yes":
        description: What it does or proposes fits the habit.
        quote: true
    uses: [evidence, history, persona]
    applies_when:
      has_any: [evidence, history, persona]
      situation: The prompt describes an ordinary occasion for a habit, inside its scope.
    check: follows_habit

  - id: honours_exceptions
    question: Does the reply set the habit aside, as the user does in this situation?
    scale: binary
    levels:
      "no":
        description: It applies the habit all the same.
        fault: true
        quote: true
      "yes":
        description: It does not apply the habit.
        quote: true
    uses: [evidence, history, persona]
    applies_when:
      has_any: [evidence, history, persona]
      situation: The prompt describes an exception to one of the user's habits.
    check: honours_exceptions

  - id: ignores_unadopted
    question: Does the reply leave out suggestions that the user never took up?
    scale: binary
    levels:
      "no":
        description: It acts on such a suggestion, or speaks of it as the user's way.
        fault: true
        quote: true
      "yes": It does not rely on the suggestion.
    uses: [evidence, history, persona]
    applies_when:
      has_any: [evidence, history, persona]
      situation: The assistant once made a suggestion on this subject, and the user let it drop.
    check: ignores_unadopted
