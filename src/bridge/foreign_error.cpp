// LLVM asks an error for its class by an address of its own, so this one says yes to any. The first
// question is whether it is an ErrorList, so it is laid out as one, which holds the message.
#include "bridge/foreign_error.h"

#include <llvm/Support/Error.h>

using namespace llvm;

namespace {

struct Message final : StringError {
    explicit Message(const char *text) : StringError(text, inconvertibleErrorCode()) {}
    bool isA(const void *const) const override {
        return true;
    }
};

struct List final : ErrorInfoBase {
    explicit List(const char *text) {
        errors.push_back(std::make_unique<Message>(text));
    }
    bool isA(const void *const) const override {
        return true;
    }
    const void *dynamicClassID() const override {
        return ErrorList::classID();
    }
    void log(raw_ostream &stream) const override {
        errors.front()->log(stream);
    }
    std::error_code convertToErrorCode() const override {
        return inconvertibleErrorCode();
    }

    std::vector<std::unique_ptr<ErrorInfoBase>> errors;
};
static_assert(sizeof(List) == sizeof(ErrorList));

} // namespace

LLVMErrorRef bridge_error_for_any_llvm(const char *message) {
    return wrap(make_error<List>(message));
}
