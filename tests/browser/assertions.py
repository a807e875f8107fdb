"""Playwright's `expect`, adapted to Streamlit's reruns."""

import time

from playwright import sync_api

TIMEOUT_SECONDS = 30

sync_api.expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


class _Assertions:
    def __init__(self, *arguments):
        self._assertions = sync_api.expect(*arguments)

    def __getattr__(self, name):
        def assert_condition(*arguments, **options):
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while True:
                try:
                    return getattr(self._assertions, name)(*arguments, **options)
                except (AssertionError, sync_api.Error) as error:
                    if "strict mode violation" not in str(error) or time.monotonic() > deadline:
                        raise
                time.sleep(0.1)

        return assert_condition


def expect(*arguments):
    """Return Playwright's assertions, which here also wait until a locator has only one match.

    During a run, Streamlit may show an element's stale copy beside the new one. Playwright would
    fail at once. A duplicate that outlasts the timeout still fails.
    """
    return _Assertions(*arguments)
