import os
import sys

import pytest

from spacy_wordrep_ner import EntityFinder
from spacy_wordrep_ner.bulk.tagged import Entity

sql = pytest.importorskip("pyspark.sql", reason="the spark extra is not installed")


@pytest.fixture(scope="module")
def spark():
    import pyspark

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", os.environ.get("SPARK_HOME", pyspark.__path__[0]))
        builder = sql.SparkSession.builder.master("local-cluster[2, 1, 1024]")
        session = builder.config("spark.ui.enabled", "false").getOrCreate()
        yield session
        session.stop()


def test_two_executors_match_one_process(spark, texts):
    from spacy_wordrep_ner.spark import with_entities

    bodies = [*texts, "", "😍 Vive en Quito."]
    frame = spark.createDataFrame(list(enumerate([*bodies, None])), "id int, body string")
    rows = with_entities(frame.repartition(4), "body").orderBy("id").collect()
    assert [[Entity(*ent) for ent in row.ents] for row in rows[:-1]] == EntityFinder(None)(bodies)
    assert rows[-1].asDict() == {"id": len(bodies), "body": None, "ents": None}
    executors = spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() - 1
    assert executors == 2


def test_details(spark):
    from spacy_wordrep_ner.spark import with_entities

    frame = spark.createDataFrame([("Ana Soto pagó 30 euros.",)], "text string")
    (row,) = with_entities(frame, details=True).collect()
    assert [(ent.text, ent.label) for ent in row.ents] == [
        ("Ana Soto", "PER"),
        ("30 euros", "MONEY"),
    ]


def test_wrong_columns_are_refused_before_the_job_runs(spark):
    from spacy_wordrep_ner.spark import with_entities

    frame = spark.createDataFrame([(1, "a")], "ents int, text string")
    with pytest.raises(ValueError, match="not a column of strings"):
        with_entities(frame, "ents")
    with pytest.raises(ValueError, match="already has"):
        with_entities(frame)


def test_odd_column_names_and_invalid_text(spark):
    from spacy_wordrep_ner.spark import with_entities

    names = ["meta.id", "a`b", "a`b", "doc.text"]
    frame = spark.createDataFrame([(7, bytearray(b"\xff Vive en Quito."))], "id int, data binary")
    frame = frame.selectExpr("id", "id + 1", "cast(data as string)", "cast(data as string)")
    tagged = with_entities(frame.toDF(*names), "doc.text", output="doc.ents")
    assert tagged.columns == [*names, "doc.ents"]
    (row,) = tagged.collect()
    assert row[:2] == (7, 8)
    assert [(row[3][e.start : e.end], e.label) for e in row[4]][-1] == ("Quito", "LOC")


def test_columns_that_arrow_cannot_carry(spark):
    from spacy_wordrep_ner.spark import with_entities

    frame = spark.sql("select 'Vive en Quito.' text, interval '1-2' year to month age")
    row = with_entities(frame).selectExpr("ents[0].text", "cast(age as int)").first()
    assert tuple(row) == ("Quito", 14)
