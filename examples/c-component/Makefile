# `make` builds build/loader.img, and `make run` boots it under QEMU and watches its log.

MICROKIT_SDK ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gumbomon/microkit-sdk-2.3.0
BOARD ?= qemu_virt_aarch64
CONFIG ?= release
GUMBOMON ?= gumbomon

CC = clang --target=aarch64-none-elf
LD = ld.lld
SDK_BOARD = $(MICROKIT_SDK)/board/$(BOARD)/$(CONFIG)
CFLAGS = -O2 -Wall -Werror -ffreestanding -mstrict-align -I"$(SDK_BOARD)/include" -I$(ATTACHED)
ATTACHED = build/gumbomon

build/loader.img: build/track.elf build/crossing.elf $(ATTACHED)/crossing.system
	"$(MICROKIT_SDK)/bin/microkit" $(ATTACHED)/crossing.system --search-path build $(ATTACHED) \
		--board $(BOARD) --config $(CONFIG) -o $@ -r build/report.txt

$(ATTACHED)/crossing.system: crossing.system crossing.aadl
	MICROKIT_SDK="$(MICROKIT_SDK)" "$(GUMBOMON)" attach crossing.system crossing.aadl \
		--board $(BOARD) --config $(CONFIG) --out $(ATTACHED)
	@touch $@

build/%.elf: %.c axles.h $(ATTACHED)/crossing.system
	$(CC) $(CFLAGS) -c $< -o build/$*.o
	$(LD) build/$*.o -L$(ATTACHED) -lgumbomon -L"$(SDK_BOARD)/lib" -lmicrokit -Tmicrokit.ld -o $@

run: build/loader.img
	qemu-system-aarch64 -machine virt,virtualization=on -cpu cortex-a53 -m 2G -icount shift=0 \
		-display none -nic none -monitor none -serial stdio \
		-device loader,file=$<,addr=0x70000000,cpu-num=0 </dev/null \
		| "$(GUMBOMON)" watch - --project $(ATTACHED)

clean:
	rm -rf build

.PHONY: run clean
