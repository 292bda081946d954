"""Made-up rows in the shape of each benchmark's published files."""

import json

import pytest

from cmqr import CmqrError, read_questions


def read(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(
            (content if isinstance(content, str) else json.dumps(content)).encode()
        )
    return read_questions(folder / next(iter(files)))


def tabs(*rows):
    return "".join("\t".join(row.split("|")) + "\r\n" for row in rows)


def test_msrvtt_names_its_video_and_is_typed_by_first_word_not_by_topic(tmp_path):
    row = {
        "answer": "two",
        "category_id": 3,
        "id": 9,
        "question": "how many kites fly?",
        "video_id": 12,
    }
    (q,) = read(tmp_path, {"val_qa.json": [row]})
    assert (q.id, q.video, q.answer, q.type, q.counting) == ("9", "video12", "2", "how", False)


def test_msvd_goes_through_its_mapping(tmp_path):
    row = {"answer": "chef", "id": 0, "question": "who stirs?", "video_id": 2}
    (q,) = read(
        tmp_path, {"train_qa.json": [row], "youtube_mapping.txt": "abc_1_2 vid1\n-xyz_3_9 vid2\n"}
    )
    assert (q.id, q.video, q.type) == ("0", "-xyz_3_9", "who")


@pytest.mark.parametrize(("name", "kind"), [("ACTION7", "action"), ("TRANS7", "transition")])
def test_tgif_options_count_from_one_but_its_answer_from_zero(tmp_path, name, kind):
    rows = tabs(
        "gif_name|question|a1|a2|a3|a4|a5|answer|vid_id|key",
        f'g|What next ?|nod|"say ""hi"""|c|d|e|1|{name}|4',
    )
    (q,) = read(tmp_path, {"Test_question.csv": rows})
    assert (q.id, q.video, q.answer, q.type) == (name, "g", 'say "hi"', kind)


def test_tgif_counts_are_regressed_and_frame_qa_never_sees_its_description(tmp_path):
    (count,) = read(
        tmp_path,
        {"c.csv": tabs("gif_name|question|answer|vid_id|key", "g|How many hops ?|0|COUNT1|4")},
    )
    header = "gif_name|question|answer|type|vid_id|key|description"
    (frame,) = read(
        tmp_path, {"f.csv": tabs(header, "g|how many hats ?|two|1|FRAMEQA1|4|two secret hats")}
    )
    assert (count.counting, count.answer) == (True, "0")
    assert (frame.counting, frame.type) == (False, "frame: number")
    assert "secret" not in repr(frame)


def test_traffic_qa_keeps_its_empty_options_in_place(tmp_path):
    header = [
        "record_id",
        "vid_id",
        "vid_filename",
        "perspective",
        "q_body",
        "q_type",
        *(f"option{i}" for i in range(4)),
        "answer",
    ]
    row = [5, 1, "b.mp4", 3, "Was it avoidable?", "I", "", "Yes", "", "No"]
    (q,) = read(tmp_path, {"R2_test.jsonl": f"{json.dumps(header)}\n{json.dumps([*row, 3])}\n"})
    assert (q.options, q.answer, q.type) == (("", "Yes", "", "No"), "no", "introspection")
    with pytest.raises(CmqrError, match="line 2: the answer “2”"):
        read(tmp_path, {"R2_test.jsonl": f"{json.dumps(header)}\n{json.dumps([*row, 2])}\n"})


def test_next_qa_maps_its_video_and_accepts_either_copy_of_a_repeated_option(tmp_path):
    rows = (
        "video,frame_count,width,height,question,answer,qid,type,a0,a1,a2,a3,a4\n"
        "88,9,6,4,why,2,6,TN,sit,b,sit,d,e\n"
    )
    (q,) = read(tmp_path, {"val.csv": rows, "map_vid_vidorID.json": {"88": "0001/88"}})
    assert (q.id, q.video, q.type, q.credit(q.options[0])) == ("88_6", "0001/88", "temporal", 1)


def test_next_gqa_brings_its_evidence_whole_as_its_own_script_scores_it(tmp_path):
    rows = (
        "video_id,frame_count,width,height,question,answer,qid,type,a0,a1,a2,a3,a4\n"
        "88,9,6,4,why,1,6,CW,2,1,c,d,e\n"
    )
    evidence = {"88": {"duration": 10, "location": {"6": [[1, 2], [8, 10.4]]}}}
    (q,) = read(tmp_path, {"val.csv": rows, "gsub_val.json": evidence})
    assert (q.answer, q.spans) == ("1", ((1, 2), (8, 10.4)))


def test_a_spreadsheets_formatting_does_not_part_next_gqa_from_its_evidence(tmp_path):
    rows = "video_id,question,answer,qid,type,a0,a1,a2,a3,a4\n88.0,why,c,6.0,cw.,a,b,c,d,e\n"
    (q,) = read(tmp_path, {"val.csv": rows, "gsub_val.json": {"88": {"location": {"6": [[1, 2]]}}}})
    assert (q.id, q.video, q.type, q.spans) == ("88_6", "88", "causal", ((1, 2),))


@pytest.mark.parametrize("said", ["none", "t-shirt", "the dog", "1,000", "Yes."])
def test_vqa_normalises_the_prediction_as_it_does_the_votes(tmp_path, said):
    row = {"image_id": 1, "question_id": 2, "question": "what?", "multiple_choice_answer": said}
    (q,) = read(tmp_path, {"vqa.json": [row | {"answers": [{"answer": said}] * 10}]})
    assert (len(q.votes), q.credit(said), q.credit("cat")) == (10, 1, 0)


@pytest.mark.parametrize("step", [1, -1])
def test_vqa_joins_its_two_files_from_either_and_scores_softly(tmp_path, step):
    votes = ["The cat."] * 6 + ["kitten"] * 3 + ["Two"]
    about = {"image_id": 42, "question_id": 42001}
    answered = about | {
        "multiple_choice_answer": "cat",
        "answer_type": "other",
        "answers": [{"answer": v} for v in votes],
    }
    files = [
        (
            "v2_OpenEnded_mscoco_val2014_questions.json",
            {"questions": [about | {"question": "What is it?"}]},
        ),
        ("v2_mscoco_val2014_annotations.json", {"annotations": [answered]}),
    ]
    (q,) = read(tmp_path, dict(files[::step]))
    assert q.video == "COCO_val2014_000000000042.jpg"
    assert [q.credit(each) for each in ("cat", "kitten", "2", "dog")] == pytest.approx(
        [1, 0.9, 0.3, 0]
    )
