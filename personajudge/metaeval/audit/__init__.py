"""A judge's agreement with human labels."""

from personajudge.metaeval.audit.agreement import audit
from personajudge.metaeval.audit.results import AuditResult, CriterionAudit

__all__ = ["AuditResult", "CriterionAudit", "audit"]
