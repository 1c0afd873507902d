"""The findings in plain words."""

from trajorg_analysis.findings.results import Analysis
from trajorg_analysis.wording import counted, listed


def summary_lines(analysis: Analysis) -> list[str]:
    lines = [] if analysis.findings else ["No sample is left to cluster."]
    for finding in analysis.findings:
        clustering, samples = finding.clustering, counted(len(finding.table), finding.noun)
        if clustering.clear:
            lines.append(f"The {samples} fall into {clustering.k} clear groups.")
        else:
            lines.append(f"No clear groups among {samples}: {listed(clustering.doubts)}.")
    return lines + analysis.notes
