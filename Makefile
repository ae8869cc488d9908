# A front for the CMake presets. PRESET=sanitize builds for the CPU under sanitizers.
PRESET ?= release
BUILD := build/$(PRESET)

# Ninja's default is two more jobs than cores, which only makes nvcc wait.
JOBS ?= $(shell nproc)
COMPILE := cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: sparsa demo test bench configure clean

sparsa: configure
	$(COMPILE) --target sparsa_cli

demo: sparsa
	$(BUILD)/bin/sparsa solve diffusion3d:64 -ksp_type cg -pc_type jacobi

# The sanitizers cannot watch a module inside an interpreter that was built without them.
ifneq ($(PRESET),sanitize)
test: SETUP_FLAGS := --python
test: PYTHON_FLAGS := -DSPARSA_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/build/venv/bin/python
endif
test: configure
	$(COMPILE)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error

bench: configure
	$(COMPILE) --target sparsa_bench sparsa_sweep

configure:
	scripts/setup $(SETUP_FLAGS)
	cmake --preset $(PRESET) --log-level=NOTICE $(PYTHON_FLAGS) $(CMAKE_FLAGS)

clean:
	rm -rf build
