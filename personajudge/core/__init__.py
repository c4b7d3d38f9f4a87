"""Records, readers, evidence checks, models and statistics: what every job shares."""
