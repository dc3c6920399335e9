"""Reports store a reason's key. Version 1 stored the sentences of `version1/sentences.json`."""

import json
from pathlib import Path

from jeton.course.messages import Message, reason, say
from jeton.course.reasons import REASONS
from jeton.course.report import Report

SENTENCES = json.loads(Path(__file__).with_name("version1").joinpath("sentences.json").read_bytes())


def test_a_report_stores_each_reason_as_its_key_and_values():
    report = Report(notes=[reason(key, name="split") for key in REASONS])
    stored = report.model_dump_json()
    assert json.loads(stored)["notes"] == [{"key": k, "values": {"name": "split"}} for k in REASONS]
    assert Report.model_validate_json(stored) == report


def test_each_sentence_of_version_1_has_a_key():
    read = {text: Message.model_validate({"text": text}).model_dump() for text in SENTENCES}
    assert [text for text, stored in read.items() if stored.get("key") not in REASONS] == []


def test_a_labs_own_sentence_is_stored_as_it_is():
    stored = say("{word} is lost.", word="le").model_dump()
    assert stored == {"text": "{word} is lost.", "values": {"word": "le"}}
