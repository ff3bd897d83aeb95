# One rule for each stage whose files have a documented path: publish_clean, publish_train, ...
# `update` keeps Snakemake from deleting those files, which a user may have edited.

from sportsbench.workflow.stages import KINDS


def bind_artifact_files(rule_name):
    return lambda wildcards: invocation.list_artifact_files(
        invocation.get_stage(rule_name, wildcards)
    )


for rule_name, kind in KINDS.items():
    if kind.published is not None:

        rule:
            name:
                f"publish_{rule_name}"
            input:
                bind_artifact_files(rule_name),
            output:
                [update(pattern) for pattern in get_published_patterns(rule_name)],
            log:
                f"logs/{{study}}/publish/{kind.name}/job.log",
            localrule: True
            threads: 0
            params:
                stage=bind_stage(rule_name),
            run:
                invocation.publish(params.stage, log[0])
