"""PySpark's RDDs in a warm local session."""

from operator import add

import folds
from pyspark import SparkConf, SparkContext
from serving import serve

SETTINGS = {
    "spark.driver.memory": "4g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

spark = SparkContext("local[*]", conf=SparkConf().setAll(list(SETTINGS.items())))
spark.setLogLevel("ERROR")


def compute(work: str, source: str, target: str) -> dict[str, int] | None:
    lines = spark.textFile(source)
    if work == "sort":
        lines.map(lambda line: (line[:10], line[10:])).sortByKey().map("".join).saveAsTextFile(target)
        return None
    fold = getattr(folds, work)
    folded = lines.mapPartitions(lambda part: fold(part).items())
    return folded.reduceByKey(add, spark.defaultParallelism).collectAsMap()


serve(compute)
