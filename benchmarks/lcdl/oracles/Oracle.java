// Prints "definition|call <tab> path <tab> line <tab> name" for the files on standard input.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.regex.*;
import javax.tools.ToolProvider;

class Oracle extends TreeScanner<Void, Void> {
    CompilationUnitTree unit;
    SourcePositions positions;
    String text;

    public static void main(String[] arguments) throws IOException {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var paths = new BufferedReader(new InputStreamReader(System.in)).lines().toList();
        var manager = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        var files = manager.getJavaFileObjectsFromStrings(paths);
        var task = (JavacTask) compiler.getTask(null, manager, null, null, null, files);
        var oracle = new Oracle();
        oracle.positions = Trees.instance(task).getSourcePositions();
        for (var unit : task.parse()) {
            oracle.unit = unit;
            oracle.text = unit.getSourceFile().getCharContent(true).toString();
            oracle.scan(unit, null);
        }
    }

    void print(String kind, long position, CharSequence name) {
        long line = unit.getLineMap().getLineNumber(position);
        System.out.println(kind + "\t" + unit.getSourceFile().getName() + "\t" + line + "\t" + name);
    }

    // The compiler gives no position for a declared name, so it is looked for after the modifiers.
    void define(Tree tree, Tree modifiers, CharSequence name) {
        long from = Math.max(positions.getStartPosition(unit, tree), positions.getEndPosition(unit, modifiers));
        Matcher found = Pattern.compile("\\b" + Pattern.quote(name.toString()) + "\\b").matcher(text);
        if (name.length() > 0 && found.find((int) from)) print("definition", found.start(), name);
    }

    void call(Tree callee) {
        if (callee instanceof ParameterizedTypeTree generic) callee = generic.getType();
        long end = positions.getEndPosition(unit, callee);
        String name = callee instanceof MemberSelectTree member ? member.getIdentifier().toString() : callee.toString();
        // An enum constant is a `new` that stands nowhere in the text.
        if (end > 0 && !name.equals("this") && !name.equals("super")) print("call", end - 1, name);
    }

    public Void visitClass(ClassTree tree, Void unused) {
        if (positions.getEndPosition(unit, tree) > 0) define(tree, tree.getModifiers(), tree.getSimpleName());
        for (Tree member : tree.getMembers()) {
            if (member instanceof VariableTree field) define(field, field.getModifiers(), field.getName());
            if (member instanceof MethodTree method) {
                define(method, method.getModifiers(), method.getReturnType() == null ? tree.getSimpleName() : method.getName());
            }
        }
        return super.visitClass(tree, unused);
    }

    public Void visitMethodInvocation(MethodInvocationTree tree, Void unused) {
        call(tree.getMethodSelect());
        return super.visitMethodInvocation(tree, unused);
    }

    public Void visitNewClass(NewClassTree tree, Void unused) {
        call(tree.getIdentifier());
        return super.visitNewClass(tree, unused);
    }
}
