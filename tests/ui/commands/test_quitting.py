import asyncio
import contextvars

from minichat.core.events import Progress
from tests.support.driving import running


async def test_progress_that_comes_while_the_screens_close_is_no_crash(tmp_path, gateway):
    """A conversion reports from outside the app, and may do so at any step of the exit."""
    errors = []

    async def report_all_the_time(chat):
        while True:
            try:
                chat.emit(Progress("Converting", 0.5))
            except Exception as error:
                errors.append(error)
            await asyncio.sleep(0)

    async with running(tmp_path, gateway) as user:
        outside = contextvars.Context()
        reporter = asyncio.create_task(report_all_the_time(user.chat), context=outside)
        await user.sees("Converting")
    reporter.cancel()
    assert (errors, user.app.error) == ([], None)
