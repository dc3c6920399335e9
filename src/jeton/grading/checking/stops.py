"""What to tell a student whose process was ended."""

from jeton.course.messages import Message, reason
from jeton.sandbox.limits import Stopped


def explain_stop(stop: Stopped, code: str) -> Message:
    """Why a cell or a call was ended."""
    limit = f"{stop.limit:g}"
    match stop.cause:
        case "time":
            return reason("out_of_time", code=code, limit=limit)
        case "budget":
            return reason("out_of_total_time", limit=limit)
        case "memory":
            return reason("out_of_memory", code=code, limit=limit)
        case "disk":
            return reason("out_of_disk", code=code, limit=limit)
        case "threads":
            return reason("too_many_threads", code=code, limit=limit)
        case "reply":
            return reason("result_too_large", code=code, limit=limit)
        case "crash":
            return reason("crashed", code=code)
        case "exit":
            return reason("exited", code=code)
        case "garbage":
            return reason("garbage", code=code)
