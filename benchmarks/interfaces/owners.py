"""An owner's steps, through each interface. A step returns what there is to check."""

import json
import re
import subprocess
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from benchmarks.interfaces.reviews import CODE, SOUGHT
from benchmarks.server import Server
from tests.browser.volunteering import press


class Owner:
    def __init__(self, server: Server, path: Path, out: Path) -> None:
        self.server, self.path, self.out = server, path, out

    def ready(self, dataset: int) -> dict[str, Any]:
        while (found := self.server.call("GET", f"datasets/{dataset}/"))["state"] == "partitioning":
            time.sleep(0.03)
        return found


class ByApi(Owner):
    def add(self) -> int:
        files = [{"name": self.path.name, "size": self.path.stat().st_size}]
        dataset = self.server.call("POST", "datasets/", json={"files": files})
        self.dataset = dataset["id"]
        with self.path.open("rb") as file:
            for piece in dataset["files"][0]["missing"]:
                address = f"datasets/{self.dataset}/files/0/pieces/{piece}/"
                self.server.call("PUT", address, content=file.read(dataset["piece_size"]))
        self.server.call("POST", f"datasets/{self.dataset}/finish/")
        return self.ready(self.dataset)["records"]

    def sample(self) -> bool:
        return bool(
            self.server.call("POST", "jobs/try/", json={"code": CODE, "dataset": self.dataset})["rows"]
        )

    def run(self) -> int:
        self.job = self.server.submit(CODE, self.dataset)
        return self.server.wait(self.job)["answer_rows"]

    def rank(self) -> int:
        page = self.server.call("GET", f"jobs/{self.job}/rows/?sort=value&by=words&descending=true")
        return page["rows"][0]["value"]["words"]

    def search(self) -> int:
        return self.server.call("GET", f"jobs/{self.job}/rows/?search={SOUGHT}")["total"]

    def jsonl(self, query: str = "") -> Path:
        with (
            self.server.api.stream("GET", f"jobs/{self.job}/answer/{query}") as reply,
            self.out.open("wb") as file,
        ):
            file.writelines(reply.iter_raw())
        return self.out

    def csv(self) -> Path:
        return self.jsonl("?csv=true")

    def reuse(self) -> int:
        return self.ready(self.server.call("POST", f"jobs/{self.job}/answer-dataset/", json={})["id"])[
            "records"
        ]

    def delete(self) -> int:
        self.server.call("DELETE", f"jobs/{self.job}/")
        return self.server.api.get(f"jobs/{self.job}/").status_code


class ByCommandLine(Owner):
    """As from another machine, so that the file is uploaded and not linked."""

    def call(self, *arguments: object) -> Path:
        stack = self.server.stack
        env = {**stack.env, "BARNRAISE_URL": stack.url, "BARNRAISE_TOKEN": stack.token}
        with self.out.open("wb") as file:
            command = [stack.command, *map(str, arguments)]
            subprocess.run(command, env=env, stdout=file, stderr=subprocess.DEVNULL, check=True)
        return self.out

    def add(self) -> int:
        self.dataset = int(self.call("dataset", "add", self.path).read_text())
        self.code = self.out.with_suffix(".js")
        self.code.write_text(CODE)
        return self.ready(self.dataset)["records"]

    def local(self) -> Path:
        return self.call("try", self.code, self.path)

    def run(self) -> int:
        self.job = int(self.call("run", self.code, "--dataset", self.dataset, "--detach").read_text())
        return self.server.wait(self.job)["answer_rows"]

    def rank(self) -> int:
        return json.loads(self.call("result", self.job, "--top", 1, "--by", "words").read_text())["value"][
            "words"
        ]

    def jsonl(self) -> Path:
        return self.call("result", self.job)

    def csv(self) -> Path:
        return self.call("result", self.job, "--csv")

    def reuse(self) -> int:
        return self.ready(int(self.call("dataset", "add", "--from-job", self.job).read_text()))["records"]

    def delete(self) -> int:
        self.call("delete", self.job)
        return self.server.api.get(f"jobs/{self.job}/").status_code


class ByAdmin(Owner):
    def __init__(self, server: Server, path: Path, out: Path, page: Page) -> None:
        super().__init__(server, path, out)
        self.page, self.jobs = page, f"{server.stack.url}/admin/jobs/job"
        page.goto(f"{self.jobs}/add/")
        page.get_by_role("textbox", name="Code").fill(CODE)
        page.get_by_label("Server only").check()

    def add(self) -> int:
        self.page.set_input_files("#files", self.path)
        self.page.wait_for_function(
            "() => document.querySelector('#preview').textContent.includes('product')"
        )
        return self.ready(int(self.page.input_value("[name=uploaded]")))["records"]

    def sample(self) -> bool:
        press(self.page, "Try")
        return "reviews" in self.page.inner_text("#trial table")

    def run(self) -> int:
        press(self.page, "Start the job")
        self.page.wait_for_function("() => document.querySelector('#state')?.textContent == 'Done'")
        self.job = int(re.findall(r"\d+", self.page.url)[-1])
        return self.server.wait(self.job)["answer_rows"]

    def rank(self) -> int:
        self.page.goto(f"{self.jobs}/{self.job}/answer/?sort=value&by=words&descending=1")
        return int(self.page.locator("#answer td:last-child").first.inner_text())

    def search(self) -> int:
        self.page.goto(f"{self.jobs}/{self.job}/answer/?q={SOUGHT}")
        return int(self.page.inner_text(".pager .quiet").split()[-1].replace(",", ""))

    def jsonl(self, link: str = "Download JSON Lines") -> Path:
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=link).click()
        return download.value.path()

    def csv(self) -> Path:
        return self.jsonl("Download CSV")

    def reuse(self) -> int:
        press(self.page, "Use as a dataset")
        return self.ready(int(self.page.input_value("#id_dataset")))["records"]

    def delete(self) -> int:
        self.page.goto(f"{self.jobs}/{self.job}/delete/")
        self.page.click("#content [type=submit]")
        return self.server.api.get(f"jobs/{self.job}/").status_code
