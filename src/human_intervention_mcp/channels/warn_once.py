"""Warn once about a program that may fail on every request."""

import logging

logger = logging.getLogger(__name__)


class WarnOnce:
    """Logs a program's first failure as a warning. Repeats are for the debug level only."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._level = logging.WARNING

    def report(self, problem: str) -> None:
        logger.log(self._level, "%s: %s", self._subject, problem)
        self._level = logging.DEBUG
