import java.io.BufferedOutputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.Security;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Hashtable;
import java.util.Scanner;
import org.bouncycastle.asn1.DERUTF8String;
import org.bouncycastle.asn1.cms.AttributeTable;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.cms.CMSAlgorithm;
import org.bouncycastle.cms.CMSAuthEnvelopedData;
import org.bouncycastle.cms.CMSAuthEnvelopedDataGenerator;
import org.bouncycastle.cms.CMSAuthEnvelopedDataStreamGenerator;
import org.bouncycastle.cms.CMSProcessableByteArray;
import org.bouncycastle.cms.RecipientInfoGenerator;
import org.bouncycastle.cms.SimpleAttributeTableGenerator;
import org.bouncycastle.cms.jcajce.JceCMSContentEncryptorBuilder;
import org.bouncycastle.cms.jcajce.JceKEMAuthEnvelopedRecipient;
import org.bouncycastle.cms.jcajce.JceKEMRecipientInfoGenerator;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.operator.OutputAEADEncryptor;
import org.bouncycastle.util.io.pem.PemReader;

/** Bouncy Castle as a peer. A request is four lines: a verb, a PEM key, an input and an output. */
public class CmsPeer {
    public static void main(String[] arguments) throws Exception {
        Security.addProvider(new BouncyCastleProvider());
        var requests = new Scanner(System.in);
        while (requests.hasNextLine()) {
            String verb = requests.nextLine();
            byte[] key = readPem(Path.of(requests.nextLine()));
            byte[] input = Files.readAllBytes(Path.of(requests.nextLine()));
            try (OutputStream output = Files.newOutputStream(Path.of(requests.nextLine()))) {
                switch (verb) {
                    case "decrypt" -> output.write(decrypt(key, input));
                    case "encrypt" -> output.write(encryptWithAttributes(key, input));
                    case "stream" -> encryptAsStream(key, input, output);
                    default -> throw new IllegalArgumentException(verb);
                }
            }
            System.out.println("done");
        }
    }

    static byte[] decrypt(byte[] privateKey, byte[] file) throws Exception {
        var key = keyFactory().generatePrivate(new PKCS8EncodedKeySpec(privateKey));
        var recipient = new CMSAuthEnvelopedData(file).getRecipientInfos().iterator().next();
        return recipient.getContent(new JceKEMAuthEnvelopedRecipient(key).setProvider("BC"));
    }

    static byte[] encryptWithAttributes(byte[] publicKey, byte[] plaintext) throws Exception {
        var attributes = new AttributeTable(new Hashtable<>())
                .add(PKCSObjectIdentifiers.pkcs_9_at_friendlyName, new DERUTF8String("a backup"));
        var generator = new CMSAuthEnvelopedDataGenerator();
        generator.addRecipientInfoGenerator(recipient(publicKey));
        generator.setAuthenticatedAttributeGenerator(new SimpleAttributeTableGenerator(attributes));
        generator.setUnauthenticatedAttributeGenerator(new SimpleAttributeTableGenerator(attributes));
        return generator.generate(new CMSProcessableByteArray(plaintext), gcm()).getEncoded();
    }

    static void encryptAsStream(byte[] publicKey, byte[] plaintext, OutputStream file)
            throws Exception {
        var generator = new CMSAuthEnvelopedDataStreamGenerator();
        generator.addRecipientInfoGenerator(recipient(publicKey));
        generator.setBEREncodeRecipients(true);
        try (var buffered = new BufferedOutputStream(file);
                var content = generator.open(buffered, gcm())) {
            content.write(plaintext);
        }
    }

    static RecipientInfoGenerator recipient(byte[] publicKey) throws Exception {
        var key = keyFactory().generatePublic(new X509EncodedKeySpec(publicKey));
        return new JceKEMRecipientInfoGenerator(new byte[] {1}, key, CMSAlgorithm.AES256_WRAP)
                .setKDF(new AlgorithmIdentifier(PKCSObjectIdentifiers.id_alg_hkdf_with_sha256))
                .setProvider("BC");
    }

    static OutputAEADEncryptor gcm() throws Exception {
        return (OutputAEADEncryptor) new JceCMSContentEncryptorBuilder(CMSAlgorithm.AES256_GCM)
                .setProvider("BC")
                .build();
    }

    static KeyFactory keyFactory() throws Exception {
        return KeyFactory.getInstance("FrodoKEM", "BC");
    }

    static byte[] readPem(Path path) throws Exception {
        try (var reader = new PemReader(Files.newBufferedReader(path))) {
            return reader.readPemObject().getContent();
        }
    }
}
