# They keep their folders, so that the links between them work when installed.
nobase_dist_doc_DATA = docs/case.md docs/checkpoints.md docs/control.md docs/lammps.md docs/outputs.md \
	docs/potentials.md docs/services.md docs/transports.md docs/validation.md
nobase_dist_doc_DATA += examples/conduction.ini examples/droplets.ini examples/evaporation.ini \
	examples/kob-andersen.ini examples/melt.ini examples/shock.ini examples/slab.ini examples/slurm/job.sh \
	examples/systemd/big.ini examples/systemd/ring.conf
