"""Checks a checkpoint's pictures. Every figure stands beside its chance level or a control."""

from cmqr.audit.findings import Audit
from cmqr.audit.suite import audit

__all__ = ["Audit", "audit"]
