"""When work is due, and what handing in late costs."""

from pydantic import BaseModel, ConfigDict, Field


class LatePolicy(BaseModel):
    """The share of the whole score that late work loses at export."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    percent_per_day: float = Field(0, ge=0, le=100)
