import asyncio
import inspect


async def test_work_that_is_cancelled_before_it_begins_is_closed(start):
    async with start() as user:
        work = asyncio.sleep(60)
        job = user.view.spawn(work)
        job.cancel()
        await asyncio.wait([job])
        assert inspect.getcoroutinestate(work) == inspect.CORO_CLOSED
