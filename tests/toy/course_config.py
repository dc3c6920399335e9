from jeton.course import Cohort, Course, Lab, Limits

course = Course(
    default_cohort="demo",
    labs={"toy": Lab(variants=3)},
    cohorts={
        "demo": Cohort(roster="rosters/demo.csv", seed=1, tokenizers=[]),
    },
    limits=Limits(cpu_seconds=1.5, memory_mb=300),
)
