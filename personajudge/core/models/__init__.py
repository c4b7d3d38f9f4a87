"""The two engines: embedded models, and any LLM."""
