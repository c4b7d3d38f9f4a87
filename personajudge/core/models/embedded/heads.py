"""Moved to `models`."""

from personajudge.core.models.embedded.models import MATCH as MATCH
from personajudge.core.models.embedded.models import OUTPUTS as OUTPUTS
from personajudge.core.models.embedded.models import SUPPORT as SUPPORT
from personajudge.core.models.embedded.models import Chances as Chances
from personajudge.core.models.embedded.models import claim_text as claim_text
from personajudge.core.models.embedded.models import excerpt_text as excerpt_text
from personajudge.core.models.embedded.models import log_odds as log_odds
