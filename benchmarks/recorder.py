"""An examiner that also writes down all that it sends to each student's process."""

import os
import pickle
from pathlib import Path

from jeton.grading import examiner
from jeton.sandbox.channel import Channel

frames: dict[Channel, list[bytes]] = {}
send, grade_submission = Channel.send, examiner.grade_submission


def recording_send(channel: Channel, payload: bytes) -> None:
    if payload:  # An empty one only lets the next statement start.
        frames.setdefault(channel, []).append(payload)
    send(channel, payload)


def recording_grade(context, folder, student, run_checks):
    graded = grade_submission(context, folder, student, run_checks)
    _orders, requests, *_ = frames.values()
    Path(os.environ["RECORDINGS"], student).write_bytes(pickle.dumps(requests))
    return graded


if __name__ == "__main__":
    Channel.send, examiner.grade_submission = recording_send, recording_grade
    examiner.main()
