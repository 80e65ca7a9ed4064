"""Dask bag on warm worker processes, and for CSV also Dask's data frame."""

import os

import dask.bag
import dask.dataframe
import folds
from distributed import Client
from serving import serve


def compute(work: str, source: str, target: str) -> dict[str, int]:
    if work != "orders-frame":
        lines = dask.bag.read_text(source, blocksize="32MB")
        return lines.reduction(getattr(folds, work), folds.merge).compute()
    frame = dask.dataframe.read_csv(source, blocksize="32MB", usecols=["store", "quantity", "cents"])
    frame = frame.assign(orders=1, cents=frame.quantity * frame.cents)
    sums = frame.groupby("store")[["orders", "cents"]].sum().compute()
    return {f"{store} {name}": int(n) for (store, name), n in sums.stack().items()}


if __name__ == "__main__":
    with Client(n_workers=os.cpu_count(), threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
        serve(compute)
