from typing import Any

from django import forms

from apps.accounts.trust import default_trusted_group
from apps.datasets.lifecycle import AMENDABLE
from apps.datasets.models import READ_OPTIONS, Audience, Dataset
from apps.datasets.reading.options import FORMATS
from barnraise import limits

FILE_FORMATS = [(format, Dataset.Format(format).label) for format in FORMATS]


class DatasetForm(forms.ModelForm[Dataset]):
    class Meta:
        model = Dataset
        fields = [*AMENDABLE, *READ_OPTIONS]
        widgets = {"audience": forms.RadioSelect}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if isinstance(field, forms.ChoiceField) and name in ("audience", "format"):
                field.choices = Audience.choices if name == "audience" else FILE_FORMATS
            if isinstance(field, forms.CharField) and name == "delimiter":
                field.strip = False


class NewDatasetForm(DatasetForm):
    """Files go through the API in pieces, so this form is posted only for a range."""

    range = forms.IntegerField(
        label="Or a range",
        required=False,
        min_value=0,
        max_value=limits.RANGE_RECORDS,
        help_text="N gives the records 0 to N-1, for simulations and parameter sweeps.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].required = False
        self.fields["name"].help_text = "Left empty, it is the file's name."
        self.fields["format"] = forms.ChoiceField(
            choices=[("", "By file ending"), *FILE_FORMATS], required=False
        )
        self.fields["trusted_group"].initial = default_trusted_group()

    def clean(self) -> None:
        if self.cleaned_data.get("range") is None and "range" not in self.errors:
            raise forms.ValidationError("Choose files, or give the size of a range.")
