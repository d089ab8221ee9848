#include "bridge/remarks.h"
#include "bridge/private_parts.hpp"
#include "bridge/support.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/ValueHandle.h>

using namespace llvm;

namespace {

// Passes then make the remarks that they make for -fsave-optimization-record. They would do more
// for a handler that asked for missed remarks, and the inliner would then decide otherwise. But all
// kinds reach a handler that asks for one, and the passes take that as leave to look for reasons.
class Listener final : public DiagnosticHandler {
public:
    Listener(LLVMContext &context, bridge_remark_callback *callback, void *user)
        : hides(hides_remarks(context)), next(context.getDiagnosticHandler()), callback(callback),
          user(user) {}

    bool handleDiagnostics(const DiagnosticInfo &info) override {
        next->HasErrors |= HasErrors;
        const auto *remark = dyn_cast<DiagnosticInfoIROptimization>(&info);
        if (remark)
            report(*remark);
        const auto *any = dyn_cast<DiagnosticInfoOptimizationBase>(&info);
        is_forwarding = true;
        bool is_unasked =
            any && (!any->isEnabled() || (hides && any->isVerbose() && !any->getHotness()));
        bool is_handled = is_unasked || next->handleDiagnostics(info);
        is_forwarding = false;
        return is_handled;
    }
    bool isAnalysisRemarkEnabled(StringRef pass) const override {
        return next->isAnalysisRemarkEnabled(pass);
    }
    bool isMissedOptRemarkEnabled(StringRef pass) const override {
        return next->isMissedOptRemarkEnabled(pass);
    }
    bool isPassedOptRemarkEnabled(StringRef pass) const override {
        return !is_forwarding || next->isPassedOptRemarkEnabled(pass);
    }
    bool isAnyRemarkEnabled() const override {
        return true;
    }

    void restore(LLVMContext &context) {
        context.setDiagnosticHandler(std::move(next), hides);
    }

private:
    void report(const DiagnosticInfoIROptimization &remark) {
        bridge_remark facts = {};
        message.clear();
        for (const auto &argument : remark.getArgs()) {
            message += argument.Val;
            facts.callee = argument.Key == "Callee" ? borrow(argument.Val) : facts.callee;
        }
        bool is_missed = remark.isMissed() || remark.getKind() == DK_OptimizationFailure;
        facts.kind = remark.isPassed() ? BRIDGE_PASSED
                     : is_missed       ? BRIDGE_MISSED
                                       : BRIDGE_EXPLAINED;
        facts.pass = borrow(remark.getPassName());
        facts.name = borrow(remark.getRemarkName());
        facts.message = borrow(message);
        facts.function = wrap(&remark.getFunction());
        const Value *region = remark.getCodeRegion();
        facts.block = wrap(dyn_cast_or_null<BasicBlock>(region));
        DiagnosticLocation location = remark.getLocation();
        facts.file = wrap(file_of(location));
        facts.line = location.getLine();
        facts.column = location.getColumn();
        callback(user, &facts);
    }

    bool hides;
    std::unique_ptr<DiagnosticHandler> next;
    bridge_remark_callback *callback;
    void *user;
    bool is_forwarding = false;
    std::string message;
};

} // namespace

void bridge_listen_to_remarks(LLVMContextRef context, bridge_remark_callback *callback,
                              void *user) {
    unwrap(context)->setDiagnosticHandler(
        std::make_unique<Listener>(*unwrap(context), callback, user));
}

void bridge_stop_listening(LLVMContextRef context) {
    std::unique_ptr<DiagnosticHandler> listener = unwrap(context)->getDiagnosticHandler();
    static_cast<Listener &>(*listener).restore(*unwrap(context));
}

struct bridge_block_handle {
    WeakVH block;
};

bridge_block_handle *bridge_block_handle_create(LLVMBasicBlockRef block) {
    return new bridge_block_handle{unwrap(block)};
}

void bridge_block_handle_destroy(bridge_block_handle *handle) {
    delete handle;
}

LLVMBasicBlockRef bridge_block_handle_get(const bridge_block_handle *handle) {
    return wrap(cast_or_null<BasicBlock>(handle->block));
}
