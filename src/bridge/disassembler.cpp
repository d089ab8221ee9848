#include "bridge/disassembler.h"
#include "bridge/support.hpp"

#include <llvm-c/Target.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

#include <mutex>

using namespace llvm;

struct bridge_disassembler {
    MCTargetOptions options;
    std::unique_ptr<MCRegisterInfo> registers;
    std::unique_ptr<MCAsmInfo> assembly;
    std::unique_ptr<MCSubtargetInfo> subtarget;
    std::unique_ptr<MCInstrInfo> opcodes;
    std::unique_ptr<MCContext> context;
    std::unique_ptr<MCDisassembler> disassembler;
};

// None of these registers a pass, which would slow a host's compiles.
static void register_targets() {
    static std::once_flag once;
    std::call_once(once, [] {
        LLVMInitializeAllTargetInfos();
        LLVMInitializeAllTargetMCs();
        LLVMInitializeAllDisassemblers();
    });
}

bridge_disassembler *bridge_disassembler_create(const char *name, const char *cpu,
                                                const char *features) {
    register_targets();
#if LLVM_VERSION_MAJOR >= 22
    Triple triple(name);
#else
    StringRef triple(name);
#endif
    std::string error;
    const Target *target = TargetRegistry::lookupTarget(triple, error);
    if (!target)
        return nullptr;
    auto made = std::make_unique<bridge_disassembler>();
    made->registers.reset(target->createMCRegInfo(triple));
    made->assembly.reset(target->createMCAsmInfo(*made->registers, triple, made->options));
    made->subtarget.reset(target->createMCSubtargetInfo(triple, cpu, features));
    made->opcodes.reset(target->createMCInstrInfo());
    made->context = std::make_unique<MCContext>(Triple(name), made->assembly.get(),
                                                made->registers.get(), made->subtarget.get());
    made->disassembler.reset(target->createMCDisassembler(*made->subtarget, *made->context));
    return made->disassembler ? made.release() : nullptr;
}

void bridge_disassembler_destroy(bridge_disassembler *disassembler) {
    delete disassembler;
}

bool bridge_disassemble(bridge_disassembler *disassembler, slice bytes, uint64_t address,
                        bridge_instruction *instruction) {
    MCInst decoded;
    uint64_t size = 0;
    ArrayRef<uint8_t> code(reinterpret_cast<const uint8_t *>(bytes.bytes), bytes.length);
    if (disassembler->disassembler->getInstruction(decoded, size, code, address, nulls()) ==
            MCDisassembler::Fail ||
        decoded.size() > BRIDGE_MOST_OPERANDS)
        return false;
    instruction->opcode = decoded.getOpcode();
    instruction->size = static_cast<unsigned>(size);
    instruction->operand_count = 0;
    for (const MCOperand &operand : decoded) {
        int64_t value = operand.isReg()   ? static_cast<unsigned>(operand.getReg())
                        : operand.isImm() ? operand.getImm()
                                          : 0;
        instruction->operands[instruction->operand_count++] = {value, operand.isReg()};
    }
    return true;
}

unsigned bridge_opcode_count(const bridge_disassembler *disassembler) {
    return disassembler->opcodes->getNumOpcodes();
}

bridge_opcode bridge_opcode_describe(const bridge_disassembler *disassembler, unsigned opcode) {
    const MCInstrDesc &description = disassembler->opcodes->get(opcode);
    auto position = [&](auto matches) {
        const auto *found = find_if(description.operands(), matches);
        return found == description.operands().end()
                   ? -1
                   : static_cast<int>(found - description.operands().begin());
    };
    bridge_opcode facts = {};
    facts.name = disassembler->opcodes->getName(opcode).data();
    facts.result_count = description.getNumDefs();
    facts.fixed_count = description.getNumOperands();
    facts.list_is_results = description.variadicOpsAreDefs();
    facts.memory_operand = position(
        [](const MCOperandInfo &info) { return info.OperandType == MCOI::OPERAND_MEMORY; });
    facts.predicate_operand =
        position([](const MCOperandInfo &info) { return info.isPredicate(); });
    facts.optional_result =
        position([](const MCOperandInfo &info) { return info.isOptionalDef(); });
    facts.loads = description.mayLoad();
    facts.stores = description.mayStore();
    facts.branches = description.isBranch() || description.isIndirectBranch();
    facts.calls = description.isCall();
    facts.returns = description.isReturn();
    facts.traps = description.isTrap();
    facts.implicit_results = description.implicit_defs().data();
    facts.implicit_result_count = static_cast<unsigned>(description.implicit_defs().size());
    facts.target_flags = description.TSFlags;
    return facts;
}

unsigned bridge_register_count(const bridge_disassembler *disassembler) {
    return disassembler->registers->getNumRegs();
}

const char *bridge_register_name(const bridge_disassembler *disassembler, unsigned number) {
    return disassembler->registers->getName(number);
}

void bridge_register_aliases(const bridge_disassembler *disassembler, unsigned number,
                             void (*callback)(void *, unsigned), void *user) {
    for (MCRegAliasIterator alias(number, disassembler->registers.get(), true); alias.isValid();
         ++alias)
        callback(user, *alias);
}
