from efos.pipeline.fingerprints import capture_code

TRACE = f"{RESULTS}/energy/trace.txt"

if CONFIG.energy.trace:

    rule capture_trace:
        """Check the user's own power log, and take it as the trace."""
        input:
            own=str(CONFIG.energy.trace.expanduser()),
        output:
            trace=TRACE,
        log:
            f"{RESULTS}/logs/capture.log",
        retries: 0
        localrule: True
        conda:
            CONDA_ENV
        script:
            "../workflow/scripts/capture_trace.py"

else:

    rule capture_trace:
        """Record power at rest and under load, with no other job of the workflow running.

        It takes every core or, on a cluster, every job slot (`_nodes`, the limit that --jobs
        sets). Ordering could not do that: only the efos jobs wait for the trace.
        """
        output:
            trace=TRACE,
        log:
            f"{RESULTS}/logs/capture.log",
        # First, so that every later job knows the sensor's idle power.
        priority: 100 * BEFORE_TUNING
        conda:
            CONDA_ENV
        threads: 2 if workflow.nodes else workflow.resource_settings.cores or 1
        resources:
            _nodes=workflow.nodes or 1,
        params:
            energy=CONFIG.energy.for_capture().model_dump(mode="json"),
            code=capture_code(),
        script:
            "../workflow/scripts/capture_trace.py"
