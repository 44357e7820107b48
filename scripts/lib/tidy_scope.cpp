// A plug-in for clang-tidy 19, which otherwise runs every check over the system's headers too, only to drop
// what it finds there. That is most of its time.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

class own_code_only final : public clang::ASTConsumer {
public:
    void HandleTranslationUnit(clang::ASTContext& context) override {
        std::vector<clang::Decl*> own;
        for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
            if (!context.getSourceManager().isInSystemHeader(declaration->getLocation())) {
                own.push_back(declaration);
            }
        }
        context.setTraversalScope(own);
    }
};

class narrow_scope final : public clang::PluginASTAction {
public:
    ActionType getActionType() override { return AddBeforeMainAction; }

    bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                   const std::vector<std::string>& /*arguments*/) override {
        return true;
    }

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                          llvm::StringRef /*file*/) override {
        return std::make_unique<own_code_only>();
    }
};

const clang::FrontendPluginRegistry::Add<narrow_scope> registration{"own-code-only",
                                                                    "Skips the system's headers"};

}  // namespace
