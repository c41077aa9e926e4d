"""`spanreview replay-audit [PROJECT...]`."""

import argparse

from extraction.errors import InputError
from reviewapp.runtime.session import django_session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slugs", nargs="*", metavar="PROJECT", help="a project's slug; by default, all")


def run(arguments: argparse.Namespace) -> int:
    with django_session():
        from reviewapp.exports.evidence.replay import replay
        from reviewapp.projects.models import Project

        projects = {project.slug: project for project in Project.objects.order_by("slug")}
        if unknown := [slug for slug in arguments.slugs if slug not in projects]:
            raise InputError(
                f"There is no project {unknown[0]}. The projects: {', '.join(projects) or 'none'}."
            )
        status = 0
        for slug in arguments.slugs or projects:
            result = replay(projects[slug])
            if result.matches:
                print(f"{slug}: {result.events} events yield its {result.records} records.")
                continue
            status = 1
            print(f"{slug}: {result.broken or f'Differences from the trail: {result.difference_count}.'}")
            for found in result.differences:
                print(
                    f"  Span {found.span}:" if found.span else f"  Document #{found.document}:", found.message
                )
    return status
