"""The course's settings: the one file that an instructor edits. See docs/settings.md."""

from jeton.course import Cohort, Course, Lab

GPT2 = "openai-community/gpt2"
XLM_R = "FacebookAI/xlm-roberta-base"  # Keep it in every cohort: it tells 3.14 from 3,14.

course = Course(
    default_cohort="demo",
    labs={
        "lab1_bpe": Lab(variants=12),
        "lab2_bytes": Lab(tokenizers=[GPT2]),
        "lab3_subwords": Lab(tokenizers=["google-bert/bert-base-multilingual-cased", XLM_R]),
        "lab4_production": Lab(),
    },
    cohorts={
        # Thirty invented students, for `jeton demo`.
        "demo": Cohort(
            roster="rosters/demo.csv",
            seed=314,
            tokenizers=["HuggingFaceTB/SmolLM2-135M-Instruct", XLM_R, GPT2],
        ),
        # A model for a real cohort. The first tokenizer is the main one.
        "spring": Cohort(
            roster="rosters/example.csv",
            seed=2027,
            tokenizers=["Qwen/Qwen3.5-0.8B", XLM_R, GPT2],
        ),
    },
)
