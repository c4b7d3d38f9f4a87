from score.table_judge import TableJudge as TableMatcher


def replace_embedded_matcher(monkeypatch):
    """For tests that cannot pass `matcher=`."""
    table = TableMatcher()
    monkeypatch.setattr("personajudge.reconstruction.scoring.Remembering", lambda *_: table)
    return table
