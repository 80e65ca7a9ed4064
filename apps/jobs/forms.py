"""The admin's forms for making a job and for changing its settings."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

from apps.datasets.access import datasets_of, datasets_open_to
from apps.datasets.lifecycle import amend_dataset, create_range
from apps.datasets.models import Audience, Dataset
from apps.jobs.access import jobs_of
from apps.jobs.models import Job
from apps.jobs.programs import side_files_of
from barnraise.errors import Refusal

# The page's script turns these into the owner's own time, and back.
LOCAL_TIME = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M:%S")
SOURCE_FIELDS = {
    "files": ("uploaded", "Drop a file, or choose a dataset or a range."),
    "dataset": ("dataset", "Choose a dataset."),
    "range": ("range", "Say how many numbers the range has."),
}


class SettingsForm(forms.ModelForm[Job]):
    class Meta:
        model = Job
        fields = ["name", "purpose", "server", "priority", "start_at", "finish_by"]
        labels = {"server": "The server"}
        widgets = {"start_at": LOCAL_TIME, "finish_by": LOCAL_TIME, "purpose": forms.Textarea({"rows": 2})}
        help_texts = {
            "start_at": "On your own clock. Left empty, it starts at once.",
            "finish_by": "The server joins in if the forecast would miss it.",
        }


class DatasetSelect(forms.Select):
    """Each option carries its dataset's audience, so that the page can rule out wider ones."""

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        if value:
            option["attrs"]["data-audience"] = value.instance.audience
            option["label"] = f"{value.instance.name} (dataset {value})"
        return option


class JobForm(SettingsForm):
    source = forms.ChoiceField(
        choices=[("files", "Upload files"), ("dataset", "A dataset"), ("range", "A range of numbers")],
        initial="files",
        widget=forms.RadioSelect,
    )
    uploaded = forms.ModelChoiceField(Dataset.objects.none(), required=False, widget=forms.HiddenInput)
    dataset = forms.ModelChoiceField(Dataset.objects.none(), required=False, widget=DatasetSelect)
    range = forms.IntegerField(
        label="How many", min_value=0, required=False, help_text="The records are 0, 1, 2, and so on."
    )
    clone = forms.ModelChoiceField(Job.objects.none(), required=False, widget=forms.HiddenInput)
    # Not stripped, or the lines that errors name would shift.
    code = forms.CharField(strip=False, widget=forms.Textarea)
    audience = forms.ChoiceField(
        choices=Audience.choices,
        widget=forms.RadioSelect,
        error_messages={"required": "Choose who may compute the job, and so read its data."},
    )

    class Meta(SettingsForm.Meta):
        fields = [
            *SettingsForm.Meta.fields,
            "code",
            "audience",
            "trusted_group",
            "verify",
            "skip_bad",
            "seed",
        ]
        labels = {**SettingsForm.Meta.labels, "verify": "Verification"}
        help_texts = {
            **SettingsForm.Meta.help_texts,
            "skip_bad": "Records on which map throws. They are listed with the job.",
            "seed": "For Math.random.",
        }

    data: QueryDict
    files: MultiValueDict[str, "UploadedFile[bytes]"]

    def __init__(self, *args: Any, owner: User, trial: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.instance.owner = self.owner = owner
        self.trial = trial
        usable = [Dataset.State.READY, Dataset.State.PARTITIONING]
        fields: dict[str, Any] = self.fields
        fields["dataset"].queryset = datasets_open_to(owner).filter(state__in=usable).order_by("-pk")
        # Starting the job sets this dataset's audience, so it must be one that nothing else relies on.
        fields["uploaded"].queryset = datasets_of(owner).filter(jobs=None, shared_with=None)
        fields["uploaded"].error_messages["invalid_choice"] = (
            "Those files are in use. Choose them as a dataset."
        )
        fields["clone"].queryset = jobs_of(owner)
        fields["trusted_group"].required, fields["trusted_group"].empty_label = False, "The dataset's"
        fields["name"].required, fields["audience"].required = False, not trial

    def clean_code(self) -> str:
        return _as_typed(self.cleaned_data["code"])

    def clean(self) -> None:
        if source := self.cleaned_data.get("source"):
            field, message = SOURCE_FIELDS[source]
            # What was left in the sources that are not chosen must not stand in the way.
            for other, _ in SOURCE_FIELDS.values():
                if other != field:
                    self.errors.pop(other, None)
            if field not in self.errors and self.cleaned_data[field] is None:
                self.add_error(field, message)
        names = [name.strip() for name in self.data.getlist("param_name")]
        values = map(_as_typed, self.data.getlist("param_value"))
        pairs = [pair for pair in zip(names, values, strict=False) if any(pair)]
        self.instance.params = dict(pairs)
        if "" in self.instance.params or len(self.instance.params) < len(pairs):
            self.add_error(None, "Each parameter needs a name of its own.")

    def build(self) -> tuple[Job, dict[str, bytes]]:
        """The unsaved job and its side files. It may write a dataset, so call it in a transaction."""
        job, original = self.instance, self.cleaned_data["clone"]
        # A trial needs no audience, and its advice must not blame one that is not yet chosen.
        job.audience = job.audience or Audience.PUBLIC
        job.dataset = self._dataset(job)
        job.name = job.name or f"Job on {job.dataset.name}"[:200]
        if original and all(
            getattr(job, name) == getattr(original, name) for name in ("dataset", "code", "params")
        ):
            job.entry_records = original.entry_records
        kept = side_files_of(original) if original else {}
        side_files = {name: kept[name] for name in kept if name in self.data.getlist("kept_side_files")}
        added = self.files.getlist("side_files")
        if len({file.name for file in added}) < len(added):
            raise Refusal("Two side files have the same name. Rename one.")
        return job, side_files | {str(file.name): file.read() for file in added}

    def _dataset(self, job: Job) -> Dataset:
        source = self.cleaned_data["source"]
        chosen = self.cleaned_data[SOURCE_FIELDS[source][0]]
        readers = {"audience": job.audience}
        if group := self.cleaned_data["trusted_group"]:
            readers["trusted_group"] = group
        if source != "dataset" and not self.owner.has_perm("datasets.add_dataset"):
            raise Refusal("You may not add datasets. Choose one that is shared with you.")
        if source == "range":
            return create_range(self.owner, chosen, **readers)
        dataset: Dataset = chosen
        if source == "files" and not self.trial:
            amend_dataset(dataset, **readers)
        return dataset


def _as_typed(text: str) -> str:
    """A browser sends each line break of a form as CR LF."""
    return text.replace("\r\n", "\n")
