"""Checks a checkpoint's pictures. Every figure stands beside its chance level or a control."""

from cmqr.evaluation.audit.findings import Audit
from cmqr.evaluation.audit.suite import audit

__all__ = ["Audit", "audit"]
