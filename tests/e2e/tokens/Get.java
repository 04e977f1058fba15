// Prints the body of a GET that carries $API_TOKEN.
public class Get {
    public static void main(String[] arguments) throws Exception {
        var connection = java.net.URI.create(arguments[0]).toURL().openConnection();
        connection.setRequestProperty("Authorization", "Bearer " + System.getenv("API_TOKEN"));
        connection.getInputStream().transferTo(System.out);
    }
}
