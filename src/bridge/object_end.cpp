#include "bridge/object_end.h"
#include "bridge/private_parts.hpp"
#include "bridge/support.hpp"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/CodeGen/AsmPrinter.h>
#include <llvm/CodeGen/AsmPrinterHandler.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCELFObjectWriter.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCObjectStreamer.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

struct bridge_output final : AsmPrinterHandler {
    bridge_output(MCStreamer &streamer, void (*callback)(void *, bridge_output *), void *user)
        : streamer(streamer), callback(callback), user(user) {}
    void beginFunction(const MachineFunction *) override {}
    void endFunction(const MachineFunction *) override {}
#if LLVM_VERSION_MAJOR < 19
    void setSymbolSize(const MCSymbol *, uint64_t) override {}
    void beginInstruction(const MachineInstr *) override {}
    void endInstruction() override {}
#endif
    void endModule() override {
        callback(user, this);
    }

    MCStreamer &streamer;
    void (*callback)(void *, bridge_output *);
    void *user;
    SmallString<0> object;
    raw_svector_ostream stream{object};
};

bool bridge_at_object_end(void (*callback)(void *, bridge_output *), void *user) {
    // From LLVM 21 each target's printer has an ID of its own, so only their names are alike.
    Pass *pass = running_pass();
    if (!pass || !pass->getPassName().ends_with(" Assembly Printer"))
        return false;
    auto &printer = static_cast<AsmPrinter &>(*pass);
    auto handler = std::make_unique<bridge_output>(*printer.OutStreamer, callback, user);
#if LLVM_VERSION_MAJOR >= 19
    printer.addAsmPrinterHandler(std::move(handler));
#else
    printer.addAsmPrinterHandler({std::move(handler), "llscope", "llscope", "llscope", "llscope"});
#endif
    return true;
}

void bridge_output_section(bridge_output *output, const char *name, LLVMValueRef function,
                           slice bytes) {
    MCStreamer &streamer = output->streamer;
    StringRef group = function ? unwrap<Function>(function)->getComdat()->getName() : "";
    streamer.pushSection();
    streamer.switchSection(streamer.getContext().getELFSection(
        name, ELF::SHT_PROGBITS, function ? ELF::SHF_GROUP : 0U, 0, group, function));
    streamer.emitBytes(StringRef(bytes.bytes, bytes.length));
    streamer.popSection();
}

void bridge_output_symbol(bridge_output *output, const char *name) {
    MCContext &context = output->streamer.getContext();
    output->streamer.emitAssignment(context.getOrCreateSymbol(name),
                                    MCConstantExpr::create(0, context));
}

slice bridge_output_take_object(bridge_output *output) {
    // Without this, which is off in LLVM 18, a streamer hides its assembler.
    output->streamer.setUseAssemblerInfoForParsing(true);
    if (output->streamer.hasRawTextSupport() || !output->streamer.getAssemblerPtr())
        return {};
    MCAssembler &assembler = *output->streamer.getAssemblerPtr();
    std::unique_ptr<MCObjectWriter> writer =
        assembler.getBackend().createObjectWriter(output->stream);
#if LLVM_VERSION_MAJOR >= 19
    auto &before = static_cast<ELFObjectWriter &>(assembler.getWriter());
    static_cast<ELFObjectWriter &>(*writer).Symvers = before.Symvers;
#endif
#if LLVM_VERSION_MAJOR >= 21
    static_cast<ELFObjectWriter &>(*writer).Weakrefs = before.Weakrefs;
    writer->setAssembler(&assembler);
#endif
    writer_of(assembler) = std::move(writer);
    output->streamer.finish();
    return borrow(output->object);
}

void bridge_fail_compile(LLVMModuleRef module, const char *message) {
    unwrap(module)->getContext().emitError(message);
}

bool bridge_targets_elf(LLVMModuleRef module) {
    return Triple(unwrap(module)->getTargetTriple()).isOSBinFormatELF();
}
